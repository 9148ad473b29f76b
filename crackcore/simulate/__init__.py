"""Pictures and flights whose cracks are known exactly. They share no geometry with the code that they check."""
