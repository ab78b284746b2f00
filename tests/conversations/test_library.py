from woo_assist.values import Reference


def test_a_search_ignores_accents_and_finds_what_only_a_card_showed(team):
    chat = team.as_user("agent").chat

    def found(typed):
        return [conversation.id for conversation in chat.conversations("shop", search=typed)]

    first, second = chat.ask("shop", "/help"), chat.ask("shop", "/find Zoë Müller")
    chat.rename(first.conversation_id, "José’s parcel")
    assert found("JOSE'S") == found("parcel josé") == [first.conversation_id]
    assert found("zoe muller") == [second.conversation_id]
    assert found("Oakland parcel") == found("100%_") == []
    chat.show(first.id, [Reference("order", "1042")])
    assert found("Oakland parcel") == found("Mrs Ann Lee") == found("Tel: (503) 555-0142") == [first.conversation_id]


def test_an_export_says_of_a_proposal_only_what_is_so_now(team):
    agent = team.as_user("agent")
    turn = agent.chat.ask("shop", "/status 1042 on hold")
    agent.approvals.approve(turn.proposals[0].id)
    export = agent.chat.export(turn.conversation_id)
    assert "and applied" in export and "Processing → On hold" in export
    assert "needs confirming" not in export and "unchanged" not in export
