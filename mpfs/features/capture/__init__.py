"""Learning from conversations, and reviewing what was learnt."""
