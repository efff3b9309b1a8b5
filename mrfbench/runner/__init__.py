"""Suite → trials → supervised workers → result store."""
