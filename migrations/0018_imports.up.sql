-- The zone in which a card's source was first read, if its times give none. Later imports read them in the same one.
ALTER TABLE board_private.import_marks ADD COLUMN zone text;
