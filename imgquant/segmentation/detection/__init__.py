"""Object detection without configuration: estimate an `ObjectModel` from an image, then apply it."""
