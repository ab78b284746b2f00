"""A module for each gateway or shipping plugin: an order's meta data and notes in, evidence out.

Notes are in the store's language. A module reads meta data first, then what a note holds in every language (ids,
links and untranslated codes), and English wording only to say more.
"""
