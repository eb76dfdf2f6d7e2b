"""Learning facts from conversations, and reviewing what was learnt."""
