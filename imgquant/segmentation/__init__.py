"""Segmentation of images into classes, regions and objects, and their measurements."""
