"""From a picture to a mask of its cracks."""
