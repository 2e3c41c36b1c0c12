"""Picture files, their names, and the pictures that Foveal draws itself."""
