"""Tasks, rules and habits.

What is left to do: `directives` keeps what was said, `tasks` tells which tasks stand, `counting`,
`deliveries` and `tidying` count what is done, and `progress` reports it.

Where things belong: `homes` weighs the rules, by their `scopes`, against the `habits`.
"""
