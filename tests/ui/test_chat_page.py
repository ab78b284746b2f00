import pytest

from tests.support.endpoint import Hold, ScriptedEndpoint, call, fail, say
from tests.support.pages import open_page, page_file
from tests.support.screen import labelled, press, rows, send, settled, with_model, words
from tests.support.team import add_account, add_store, tune
from woo_assist.telemetry.events import Rating
from woo_assist.ui.chat.transcript import TURNS_DRAWN


def chat_page(team, user="agent", **query):
    return settled(open_page(team, "chat", user, query=query or {"store": "shop"}))


def conversation_of(at):
    found = at.query_params["conversation"]
    return found if isinstance(found, str) else found[0]


def test_a_first_visit_says_how_to_connect_a_model_and_offers_real_first_messages(team, host):
    at = chat_page(team, "admin")
    assert "choose one in Settings" in words(at)
    asked = len(host.requests)
    at.run()
    assert len(host.requests) == asked
    press(at, "Where is order")
    assert "Ship to" in words(at)
    assert ":material/terminal: Command" in words(at)


def test_a_link_to_a_conversation_is_left_as_it_is_so_that_back_leaves_the_page(team):
    id = team.as_user("agent").chat.ask("shop", "/help").conversation_id
    at = open_page(team, "chat", "agent", query={"conversation": id})
    assert list(at.query_params) == ["conversation"]
    at.button(key="chat-new").click().run()
    assert list(at.query_params) == ["store"]


def test_an_agent_is_not_told_how_to_set_a_model_up(team):
    at = chat_page(team)
    for said in words(at), words(send(at, "hello")):
        assert ("No model is connected" in said, "WOO_ASSIST" in said) == (True, False), said


def test_a_search_that_is_too_long_names_the_limit_and_leaves_the_page(team):
    at = chat_page(team).text_input(key="chat-search").set_value("word " * 4000).run()
    assert ("at most 200 characters" in at.sidebar.error[0].value, len(at.chat_input)) == (True, 1)


def test_a_store_that_does_not_answer_does_not_hold_up_the_page(team, host):
    gate = host.on("GET").hold_before()
    at = open_page(team, "chat", "agent", query={"store": "shop"})
    assert "Finding some things to try" in words(at)
    assert not at.chat_input[0].disabled
    gate.release()


def test_a_command_says_its_summary_once(team):
    assert words(send(chat_page(team), "/order 1042")).count("is Processing: Ann Lee") == 1


def test_a_refusal_comes_with_its_link(team, shop):
    at = send(chat_page(team), "/refund 1042")
    assert any(link.proto.url.startswith(f"{shop.url}/wp-admin/") for link in at.get("link_button"))


def test_a_new_tab_opens_on_the_store_that_was_used_last(team, shop):
    add_store(team, "second", shop)
    for store in "second", "shop":
        team.as_user("admin").chat.ask(store, "/help")
        assert settled(open_page(team, "chat", "admin")).session_state["chat-position"] == (store, None)


def test_a_removed_store_s_conversations_can_still_be_found_and_read(team):
    team.as_user("agent").chat.ask("shop", "/order 1042")
    team.as_user("admin").stores.remove("shop")
    at = chat_page(team, store="demo")
    at.sidebar.selectbox[0].select("shop").run()
    next(button for button in at.sidebar.button if "1042" in button.label).click().run()
    assert "#1042" in words(at) and "has been removed" in words(at) + at.chat_input[0].placeholder
    assert len(chat_page(team, "approver", store="demo").sidebar.selectbox[0].options) == 1


def test_the_place_survives_a_page_switch_and_a_refresh(team):
    at = send(chat_page(team), "/order 1042")
    id = conversation_of(at)
    at.switch_page(page_file("search")).run()
    at.query_params.clear()
    assert conversation_of(at.switch_page(page_file("chat")).run()) == id
    refreshed = chat_page(team, conversation=id)
    assert refreshed.sidebar.selectbox[0].value == "shop"
    assert "Order #1042" in words(refreshed)
    refreshed.sidebar.selectbox[0].set_value("demo").run()
    assert "conversation" not in refreshed.query_params
    assert not rows(refreshed)


def test_someone_elses_conversation_is_read_only_for_an_approver_and_hidden_from_others(team):
    id = team.as_user("agent").chat.ask("shop", "/order 1042").conversation_id
    at = chat_page(team, "approver", conversation=id)
    assert "This is agent's conversation" in words(at)
    assert "Ship to" in words(at)
    assert not at.chat_input
    assert not at.get("feedback")
    assert "Refresh" not in words(at)
    hidden = words(chat_page(team, "viewer", conversation=id))
    assert "no such conversation" in hidden
    assert "Ann Lee" not in hidden


def test_no_store_an_unknown_store_and_a_disabled_store_each_say_so(team):
    add_account(team, "kim", "agent", [])
    assert "kim has not been granted any store" in words(chat_page(team, "kim"))
    lost = chat_page(team, store="nope").run()
    assert "You have no store named nope" in words(lost)
    assert "nope" not in words(send(lost, "/help"))
    team.as_user("admin").stores.set_enabled("shop", False)
    at = chat_page(team)
    assert "is disabled" in words(at)
    assert at.chat_input[0].disabled
    assert sum(label.endswith("unavailable") for label in at.sidebar.selectbox[0].options) == 1


@pytest.mark.parametrize(
    ("text", "cause"), [("x" * 20_001, "the limit is 20,000"), ("/help", "in a minute")], ids=range(2)
)
def test_a_refused_message_names_the_cause_and_goes_back_into_the_box(team, text, cause):
    tune(team, turns_per_minute=1)
    at = send(chat_page(team), "/order 1042")
    for _ in range(2):
        assert cause in words(send(at, text))
        assert at.chat_input[0].proto.value == text


def test_only_the_last_turns_are_drawn_and_their_cards_are_closed(team):
    chat = team.as_user("agent").chat
    id = chat.ask("shop", "/order 1001").conversation_id
    for number in range(TURNS_DRAWN + 1):
        chat.ask("shop", f"/order {1002 + number}", conversation=id)
    at = chat_page(team, conversation=id)
    assert (len(rows(at)), words(at).count("Payment")) == (TURNS_DRAWN, 1)
    assert len(rows(press(at, "Show earlier (2)"))) == TURNS_DRAWN + 2
    assert "Show earlier" not in words(at)


def test_conversations_are_searched_renamed_and_deleted(team):
    chat = team.as_user("agent").chat
    chat.ask("shop", "/low-stock")
    id = chat.ask("shop", "/order 1042").conversation_id
    at = chat_page(team, conversation=id)
    at.text_input(key="chat-search").set_value("ann lee").run()
    assert [button.key for button in at.sidebar.button if "conversation-" in button.key] == [f"conversation-{id}"]

    def menu():
        at.session_state["chat-menu"] = True
        return at.run()

    labelled(menu().text_input, "Title").set_value("Ann's mugs").run()
    labelled(menu().toggle, "Allow a summary").set_value(False).run()
    assert (chat.conversation(id).title, chat.conversation(id).summaries_allowed) == ("Ann's mugs", False)
    menu().button(key="chat-delete").click().run()
    assert chat.may_read(id)
    at.button(key="chat-delete-it").click().run()
    assert [each.title for each in chat.conversations("shop")] == ["/low-stock"]


def test_a_thumb_down_asks_for_a_reason(team):
    at = send(chat_page(team), "/help")

    def rating():
        return team.as_user("agent").chat.turns(conversation_of(at))[0].feedback

    at.feedback[0].set_value(0).run()
    assert rating() is Rating.OTHER
    labelled(at.pills, "What went wrong").set_value(Rating.TOO_SLOW).run()
    assert rating() is Rating.TOO_SLOW
    at.feedback[0].set_value(1).run()
    assert rating() is Rating.HELPFUL
    assert not at.pills


class TestWithAModel:
    @pytest.fixture
    def endpoint(self):
        with ScriptedEndpoint() as endpoint:
            yield endpoint

    @pytest.fixture
    def environment(self, environment, endpoint):
        return with_model(environment, endpoint)

    def test_a_look_up_with_no_card_offers_one(self, team, endpoint):
        endpoint.script(call("orders_get", order="1042"), say("It is being packed."))
        at = send(chat_page(team), "where is 1042?")
        assert "Model test-model" in words(at)
        assert "is Processing: Ann Lee" in words(at)
        assert not rows(at)
        assert "Ship to" in words(press(at, "Show the order"))
        assert "Show the order" not in words(at)

    def test_a_failed_turn_can_be_sent_again_and_a_cut_prompt_names_its_cure(self, team, endpoint):
        endpoint.script(fail(401), say("Hello.", usage={"prompt_tokens": 512, "completion_tokens": 2}))
        at = send(chat_page(team, "admin"), "hi")
        assert len(at.error) == 1
        assert "WOO_ASSIST_CHAT_API=ollama" in words(press(at, "Send again"))
        assert [text.value for text in at.text] == ["hi", "hi"]

    def test_a_message_during_a_turn_is_kept_and_the_turn_can_be_stopped(self, team, endpoint):
        hold = Hold()
        endpoint.script(say("Let me look. ", hold, "Never said."))
        at = chat_page(team)
        at.chat_input[0].set_value("hi").run()
        hold.wait_until_reached()
        at.chat_input[0].set_value("and another thing").run()
        assert "still answering" in words(at)
        assert at.chat_input[0].proto.value == "and another thing"
        assert "Send again" in words(press(at, "Stop"))
        assert "Never said" not in words(at)

    def test_a_later_message_is_drawn_without_a_run_of_the_whole_page(self, team, endpoint):
        hold = Hold()
        endpoint.script(say("Hello."), say("Let me look. ", hold, "Never said."))
        at = send(chat_page(team), "hi")
        team.as_user("agent").chat.rename(conversation_of(at), "Renamed elsewhere")
        at.chat_input[0].set_value("and another thing").run()
        hold.wait_until_reached()
        assert [text.value for text in at.text] == ["hi", "and another thing"]
        assert "Renamed elsewhere" not in words(at)
        said = words(press(at, "Stop"))
        assert "Send again" in said and "Renamed elsewhere" in said
        assert [text.value for text in at.text] == ["hi", "and another thing"]
