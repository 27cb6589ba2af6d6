"""The positions and shapes of objects, for pixels and voxels of any proportions."""
