"""Image file formats.

`registry` has one `Codec` record for each format. The format's module or subpackage implements the record's
operations, which exchange the types in `interface`. The remaining modules are shared by several formats.
"""
