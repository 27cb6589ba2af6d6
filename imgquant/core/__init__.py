"""The data types that the stages exchange, and the effort presets."""
