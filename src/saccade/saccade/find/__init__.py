"""`saccade find`: rules and watches over bags and videos, with no graph."""
