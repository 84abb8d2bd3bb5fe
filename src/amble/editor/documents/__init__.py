"""What the editor holds and every command that changes it. Nothing here draws."""
