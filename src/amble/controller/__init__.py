"""State machines: their description, their JSON and their compiler."""
