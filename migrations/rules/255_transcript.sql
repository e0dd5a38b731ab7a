-- Transcripts. Each run keeps its first 500 steps and its last 1,500.

-- Texts are cut and not refused, so that a long one costs no step. A number that is here already is a repeat.
CREATE OR REPLACE FUNCTION add_steps(run bigint, steps jsonb) RETURNS void
LANGUAGE plpgsql VOLATILE AS $$
BEGIN
    PERFORM checked_range('the number of steps', jsonb_array_length(checked_list('steps', steps)), 0, 200);
    INSERT INTO card_steps (run_id, number, kind, text, tool, call, failed, files)
    SELECT run, checked_range('a step''s number', coalesce(s.number, 0), 1, 1e9),
        checked_word('a step''s kind', coalesce(s.kind, ''), '{said,tool-call,tool-result,files-changed,heard,note}'),
        coalesce(clip(s.text, 8000), ''), left(s.tool, 200), left(s.call, 200), coalesce(s.failed, false),
        ARRAY(SELECT clip(f, 400) FROM unnest(s.files[1:200]) f WHERE f IS NOT NULL)
    FROM jsonb_to_recordset(checked_list('steps', steps)) s (number int, kind text, text text, tool text, call text, failed boolean, files text[])
    ON CONFLICT DO NOTHING;
    DELETE FROM card_steps s
    WHERE s.run_id = run AND s.number > 500 AND s.number <= (SELECT max(l.number) - 1500 FROM card_steps l WHERE l.run_id = run);
END $$;
