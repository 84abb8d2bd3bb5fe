"""The commands on a scene, and what its windows list."""
