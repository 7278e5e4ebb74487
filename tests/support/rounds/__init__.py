"""Random rounds of a user, an upstream and an agent at work on one repository.

Each piece of content is a line of its own, a marker, which says whose it is: USER-1 is the user's
uncommitted work, UPSTREAM-2 is a newer commit of the origin's, and RUN-3 is the run's. So the
checks need no model of Postern. They only look where each marker ends up.

`scripts` makes a round from a seed, `session` carries out its commands, and `checks` judges it."""
