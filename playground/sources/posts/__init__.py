"""Issues, threads and mails, pasted whole: the snippets and logs in them, and where they ran."""

from playground.sources.posts.post import Find, Post, read_post
from playground.sources.posts.repros import as_named, is_chosen, subject_of

__all__ = ["Find", "Post", "as_named", "is_chosen", "read_post", "subject_of"]
