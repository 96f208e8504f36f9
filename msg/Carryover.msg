# What a deciding core had in hand when its node died, as given to the one that takes its place.

Meta meta              # run, sender and number
NamedNumber[] entries  # all of them
