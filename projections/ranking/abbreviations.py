"""Abbreviations and synonyms that are common in code."""

from lodemap.projections.text.terms import term

_GROUPS = """
    address addr; allocate alloc; application app; argument arg; asynchronous async; attribute attr;
    authentication auth; boolean bool; buffer buf; button btn; callback cb; certificate cert;
    character char; column col; command cmd; configuration config cfg; connection conn; context ctx;
    database db; declaration decl; definition def; dependency dep; destination dst dest; development dev;
    dictionary dict; directory dir folder; element elem; environment env; error err; execute exec;
    expression expr; extension ext; function func fn; identifier ident; image img; implementation impl;
    index idx indices; initialize init initialise; integer int; internationalization i18n; language lang;
    length len; library lib; manager mgr; maximum max; memory mem; message msg; minimum min; number num;
    object obj; operator op; option opt; package pkg; parameter param; password passwd; pointer ptr;
    position pos; previous prev; production prod; property prop; reference ref; regexp regex;
    repository repo; request req; response resp; source src; specification spec; statement stmt;
    statistics stats; string str; synchronous sync; temporary tmp temp; template tpl tmpl; timezone tz;
    transaction tx txn; utility util; variable var; color colour; child children; matrix matrices;
    serialize serialise; normalize normalise
"""
_BY_TERM = {term(word): group.split() for group in _GROUPS.split(";") for word in group.split()}


def other_spellings(word: str) -> list[str]:
    return _BY_TERM.get(term(word), [])
