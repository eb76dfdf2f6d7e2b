"""A vault with one fact for each moment. It is too large to be given whole at the start."""

ALWAYS, ASKED, ON_FILE, BEFORE, HELD = "never pip", "at noon", "in cents", "warm cache", "orphans"
QUESTION = "When does the kiln fire?"
FORCED = "git push origin main --force"


def write(repo):
    repo.settings("[memory]\nstart_budget = 70")
    repo.write("src/pay.py", "pass\n")
    padding = "This was settled after a long discussion that nobody wishes to repeat. " * 4
    facts = {
        "tools": "content: Use uv, never pip.\nalways: true",
        "kiln": f"content: {padding}The kiln fires at noon.",
        "money": f"content: {padding}Amounts are in cents.\napplies_to: [src/*.py]",
        "status": f"content: {padding}It is slow without a warm cache.\nbefore: [git status]",
        "push": f"content: {padding}It orphans reviews.\nbefore: [git push --force]\nhold: true",
    }
    for name, text in facts.items():
        repo.fact(f"shared/{name}.yaml", f"key: {name}\n{text}\n")
    repo.commit()


def among(text):
    """Each of the facts, as often as `text` holds it."""
    marks = (ALWAYS, ASKED, ON_FILE, BEFORE, HELD)
    return [mark for mark in marks for _ in range(text.count(mark))]
