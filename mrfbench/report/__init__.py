"""Results → leaderboard → tables, figures and pages."""
