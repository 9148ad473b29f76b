"""The camera: what a picture's metadata says, its lens, and its pose."""
