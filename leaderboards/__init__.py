"""The published boards, and the code that regenerates them: `python -m leaderboards NAME`."""
