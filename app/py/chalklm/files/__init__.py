"""Stored formats: the checkpoint, safetensors, and other tools' files."""
