"""What operations run on: sources, the workspace that shares them, and one caller's request."""
