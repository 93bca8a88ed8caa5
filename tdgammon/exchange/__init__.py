"""Networks and games in forms that other tools take, and networks from those tools."""
