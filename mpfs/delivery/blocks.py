"""Facts as blocks of text, within what a client takes from one hook."""

from mpfs.delivery import entries, render
from mpfs.delivery.conversation import Conversation
from mpfs.delivery.entries import Pair
from mpfs.delivery.moment import Delivery, Item, Moment
from mpfs.delivery.scene import Scene
from mpfs.text.display import count


def fitted(
    scene: Scene, conversation: Conversation, items: list[Item], room: int
) -> tuple[str, list[Pair]]:
    """As many of `items` as there is room for, the due ones first, and how many wait."""
    if not items:
        return "", []
    number_due = sum(item.is_due for item in items)
    pairs = entries.paired(scene.request, entries.within_reach(items, room))
    pairs = entries.with_warnings(scene.request, pairs, conversation.paths())

    def text(some: list[Pair]) -> str:
        listed = [entry for _, entry in some]
        if scene.moment.as_xml:
            return render.xml(listed)
        left = number_due - sum(item.is_due for item, _ in some)
        more = f"{count(left, 'more rule')} will follow." if left else ""
        return render.markdown(listed, more if some else "")

    def fits(some: list[Pair]) -> bool:
        return scene.moment.size(text(some)) <= room

    given = entries.fit_due([pair for pair in pairs if pair[0].is_due], fits)
    given = entries.fit_retrieved(given, [pair for pair in pairs if not pair[0].is_due], fits)
    return text(given), given


def after(
    said: Delivery, lead: str, scene: Scene, conversation: Conversation, items: list[Item]
) -> Delivery:
    """`lead` and the items that fit behind what is said already; nothing if none does."""
    text, given = fitted(scene, conversation, items, room_after(scene.moment, said) - len(lead))
    return Delivery(text and lead + text, "tell", given)


def room_after(moment: Moment, said: Delivery) -> int:
    return moment.max_chars - (moment.size(said.text) + 1 if said.text else 0)


def joined(first: Delivery, second: Delivery) -> Delivery:
    """Two answers as one. A refusal outweighs a question to the user."""
    answer = second.answer if second.answer != "tell" else first.answer
    text = "\n".join(filter(None, [first.text, second.text]))
    return Delivery(text, answer, [*first.given, *second.given], second.held_back)
