"""The batch functions: `compress_files`, `segment_files` and `palette_files`."""
