"""How `inspect` shows what it found."""
