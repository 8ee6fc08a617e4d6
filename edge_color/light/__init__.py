"""Following the light: what the camera sees now, as the taught light would show it."""
