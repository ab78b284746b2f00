"""Who an email address belongs to, from all sightings, and which words mean them where."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from woo_assist.erasing.sightings import Details, Key, Sighting
from woo_assist.erasing.terms import Term, email_terms, name_terms, phone_terms, phrase_terms, place_terms, plain

Terms = frozenset[Term]
"""Those that mean the person in some part of a record."""


class Identity:
    def __init__(self, email: str, sightings: Sequence[Sighting]) -> None:
        self.keys = {Key("email", email)}
        self.by_name_alone: set[Key] = set()
        """Records whose email the console has never seen."""
        self._sightings = sightings
        self._seen_with: defaultdict[Key, list[Sighting]] = defaultdict(list)
        for seen in sightings:
            for key in seen.keys:
                self._seen_with[key].append(seen)
        self.misaddressed = self._misaddressed(Key("email", email))
        """Other people's records that had this email for a time."""
        self._names = self._names_with(Key("email", email))
        self._follow_links()
        self._add_namesakes_without_email()

        theirs = list(filter(self.owns, sightings))
        self.details, nearby = Details(), Details()
        for seen in theirs:
            self.details.add(seen.own)
            nearby.add(seen.nearby)
        self.emails = {key.value for key in self.keys if key.kind == "email"}
        on_their_records = {key.value for seen in theirs for key in seen.holder | seen.asked_for if key.kind == "email"}
        self.shared_emails = on_their_records - self.emails
        """On a record of theirs, and on other records under another name."""
        self.terms = self._terms(nearby, {quote for seen in theirs for quote in seen.quotes})
        self.sure_terms = frozenset(term for term in self.terms if not term.is_vague)
        self._claims: defaultdict[Key, set[Term]] = defaultdict(set)
        self.spared: set[Term] = set()
        """Other people's names and streets that hold one of the terms."""
        self._hear_the_others([seen for seen in sightings if not self.owns(seen)])

    def owns(self, seen: Sighting) -> bool:
        return not self.keys.isdisjoint(seen.keys) and self.misaddressed.isdisjoint(seen.record)

    def terms_among(self, subjects: Collection[Sighting], around: Terms, text: str = "") -> Terms:
        """For talk of these records, within talk where `around` held. `text` is that talk, in its plain form.

        A word that someone else there also goes by is left, unless the person is there too and it is a whole detail.
        """
        claimed = self._claimed_by(seen for seen in subjects if not self.owns(seen))
        if any(map(self.owns, subjects)):
            return self.terms - (claimed - self.sure_terms)
        is_named = any(term.is_in(text) for term in self.sure_terms - claimed)
        return (self.terms if is_named else around) - claimed

    def terms_on(self, records: Collection[Sighting], around: Terms) -> Terms:
        """For these records themselves. On anyone else's, a first name or a town is not taken for the person's."""
        return self.terms_among(records, around & self.sure_terms)

    def is_meant(self, terms: Terms) -> bool:
        return not terms <= self.sure_terms

    def _misaddressed(self, email: Key) -> set[Key]:
        """They have had another email too, and bear a name that no other record of this email does."""
        names: set[str] = set()
        in_doubt = []
        for seen in self._seen_with[email]:
            same = [other for key in seen.record if key.kind != "customer" for other in self._seen_with[key]]
            if any(key.kind == "email" and key != email for other in same for key in other.holder):
                in_doubt.append((seen.record, {plain(name) for other in same for name in other.own.names}))
            else:
                names.update(map(plain, seen.own.names))
        return {key for record, its in in_doubt if names and its and names.isdisjoint(its) for key in record}

    def _follow_links(self) -> None:
        """An order leads to its buyer's other email or account, and that to more orders."""
        while True:
            theirs = [seen for key in self.keys for seen in self._seen_with[key] if self.owns(seen)]
            found = {key for seen in theirs for key in seen.record} - self.keys
            linked = {key for seen in theirs for key in seen.holder | seen.asked_for} - self.keys
            if not (found := found or set(filter(self._is_same_person, linked))):
                return
            self.keys |= found

    def _is_same_person(self, key: Key) -> bool:
        """An order can have had a stranger's email by mistake, and staff place orders under their own account."""
        elsewhere = [seen for seen in self._seen_with[key] if seen.own.names and not self.owns(seen)]
        return not elsewhere or self._names_with(key) == self._names

    def _names_with(self, key: Key) -> set[str]:
        """Not from a change of email, which has two."""
        sure = (seen for seen in self._seen_with[key] if sum(each.kind == "email" for each in seen.holder) < 2)
        return {plain(name) for seen in sure if self.misaddressed.isdisjoint(seen.record) for name in seen.own.names}

    def _add_namesakes_without_email(self) -> None:
        """The Attention list and some plans give only a name. It counts unless two buyers there have it."""
        theirs = [seen for seen in self._sightings if self.owns(seen)]
        named = {(seen.store, plain(name)) for seen in theirs for name in seen.own.names if " " in name}
        unsure = []
        for seen in self._sightings:
            names = {(seen.store, plain(name)) for name in seen.own.names}
            if names & named and not self.owns(seen):
                if any(other.holder for key in seen.keys for other in self._seen_with[key]):
                    named -= names
                unsure.append((names, seen))
        self.by_name_alone = {key for names, seen in unsure if names & named for key in seen.record}
        self.keys |= self.by_name_alone

    def _terms(self, nearby: Details, quotes: Iterable[str]) -> Terms:
        terms = [*_terms_of(self.details), *_terms_of(nearby, is_vague=True)]
        terms += [term for email in self.emails for term in email_terms(email)]
        terms += [term for email in self.shared_emails for term in email_terms(email, is_vague=True)]
        terms += [term for quote in quotes for term in phrase_terms(quote)]
        # A postcode can be an order's number.
        numbers = {key.value for key in self._seen_with if key.kind in ("order", "number")}
        return frozenset(
            term for term in terms if not (term.is_vague and any(map(term.is_in, numbers & {term.needle})))
        )

    def _hear_the_others(self, others: Sequence[Sighting]) -> None:
        held = {each: self._held_by(each) for each in {text for seen in others for text in (*seen.own, *seen.nearby)}}
        shared = Details()
        for seen in others:
            claims = {term for text in seen.own for term in held[text]}
            for email in self.shared_emails.intersection(key.value for key in seen.keys):
                claims |= self._held_by(email)
            for key in seen.keys:
                self._claims[key] |= claims
            shared.names |= {name for name in seen.own.names | seen.nearby.names if held[name]}
            shared.places |= {place for place in seen.own.places if held[place]}
        # A step knows only an order's id, and a row only its number.
        for seen in others:
            claims = self._claimed_by([seen])
            for key in seen.keys:
                self._claims[key] |= claims
        self.spared = {term for term in _terms_of(shared) if not term.is_vague} - self.terms

    def _held_by(self, detail: str) -> set[Term]:
        text = plain(detail)
        return {term for term in self.terms if term.is_in(text)}

    def _claimed_by(self, others: Iterable[Sighting]) -> set[Term]:
        return {term for seen in others for key in seen.keys for term in self._claims.get(key, ())}


def _terms_of(details: Details, *, is_vague: bool = False) -> Iterator[Term]:
    for texts, terms in ((details.names, name_terms), (details.phones, phone_terms), (details.places, place_terms)):
        for text in texts:
            yield from terms(text, is_vague=is_vague)
