"""Words, sentences, labels, dates, globs and shell commands. It knows nothing of facts."""
