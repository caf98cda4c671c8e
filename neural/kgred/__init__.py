"""Rule discovery after Hou, Hong and Zhu's KGRED: mine rule bodies, label them, match, and repeat."""
