"""Issues, threads and mails, pasted whole: the snippets and logs in them, and where they ran."""

from playground.sources.posts.post import Find, Post, read_post

__all__ = ["Find", "Post", "read_post"]
