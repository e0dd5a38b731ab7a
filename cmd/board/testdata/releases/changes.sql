-- For version 2: a repo for each way of landing, a change in each state, and a run that is open in a repo.
DO $$
DECLARE
    head CONSTANT text := repeat('b', 40);
    wanted record;
    card text;
    run bigint;
    fence text;
BEGIN
    PERFORM set_config('org.agent', 'owner', true);
    PERFORM board_member_create('lin', 'claude-code');
    PERFORM board_repo_set('merged', checked => true), board_repo_set('reviewed', checked => true, reviewer => 'owner'),
        board_repo_set('proposed', land => 'pull-request'), board_repo_set('apart', land => 'none');

    FOR wanted IN SELECT * FROM (VALUES
        ('failed', 'merged', NULL), ('review', 'reviewed', NULL), ('kept', 'apart', NULL), ('landed', 'merged', '{pushing,landed}'),
        ('returned', 'merged', '{returned}'), ('pull-request', 'proposed', '{opened}'), ('queued', 'merged', '{base-fails}'),
        ('landing', 'merged', '{pushing}'), ('running', 'merged', NULL)) w (state, repo, steps)
    LOOP
        PERFORM set_config('org.agent', 'owner', true);
        card := (board_card_create('main', 'A change: ' || wanted.state, assignee => 'lin', repo => wanted.repo)).id;
        PERFORM set_config('org.agent', 'lin', true);
        SELECT claim.run_id INTO run FROM board_card_claim(card => card, repos => ARRAY[wanted.repo]) claim;
        CONTINUE WHEN wanted.state = 'running';
        PERFORM board_change_submit(card, run, repeat('a', 40), head, files => '[{"path": "a.go", "added": 1}]', patch => '+a',
            checks => jsonb_build_array(jsonb_build_object('name', 'test', 'passed', wanted.state <> 'failed')));
        CONTINUE WHEN wanted.steps IS NULL;

        SELECT lease.fence INTO fence FROM board_landing_claim(wanted.repo) lease;
        PERFORM board_landing_report(wanted.repo, fence, step, jsonb_build_array(jsonb_build_object('card', card, 'head', head)), repeat('c', 40),
            CASE step WHEN 'opened' THEN 'https://example.com/pull/1' ELSE 'It does not merge.' END,
            jsonb_build_array(jsonb_build_object('name', 'test', 'passed', step <> 'base-fails')))
        FROM unnest(wanted.steps::text[]) step;
        PERFORM board_landing_report(wanted.repo, fence, 'end') WHERE wanted.state <> 'landing';
    END LOOP;
END $$;
