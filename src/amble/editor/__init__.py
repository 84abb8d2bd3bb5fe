"""The desktop editor. `documents` is plain Python; `panels` draws it with Dear ImGui."""
