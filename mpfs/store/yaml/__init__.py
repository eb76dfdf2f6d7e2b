"""Reading YAML with positions, and changing only the characters that must change."""
