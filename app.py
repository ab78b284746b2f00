"""The Woo Assist web console: `woo-assist serve`, or `streamlit run app.py`."""

import streamlit as st

from woo_assist.ui.server import WebServer
from woo_assist.ui.shell import show_console

server = WebServer()
# A callable, because with a script a cold deep link runs the page's file by itself, outside the navigation.
app = st.App(show_console, lifespan=server.lifespan, routes=server.routes(), middleware=server.middleware())
