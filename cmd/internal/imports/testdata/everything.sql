-- Uses every feature once, as the owner.
DO $$
DECLARE
    spec text;
    build text;
    gone text;
    changed text;
    run bigint;
BEGIN
    PERFORM set_config('org.agent', 'owner', true);
    PERFORM board_team_create('maps', 'Maps');
    PERFORM board_member_create('ada', 'codex', team => 'maps', capabilities => '{code}');
    PERFORM board_project_create('atlas', 'Atlas');
    PERFORM board_feature_create('atlas', 'tiles', 'Tiles');
    PERFORM board_board_create('maps', 'Maps', team => 'maps');
    PERFORM board_board_update('main', name => 'Renamed');
    PERFORM board_column_create('maps', 'Next up', 'ready', 4);
    PERFORM board_column_update('main', 'triage', name => 'Ideas');
    PERFORM board_label_create('maps', 'Urgent', '#ff0000');

    spec := (board_card_create('maps', E'Specify \\ "tiles" 地図', E'One\ntwo\u2028', '{"budget": {"turns": 9}}', 'ada', 'atlas', 'tiles')).id;
    build := (board_card_create('maps', 'Build', assignee => 'ada', deps => ARRAY[spec])).id;
    PERFORM board_card_move((board_card_create('maps', 'Soon', assignee => 'ada')).id, 'ready', "column" => 'Next up');
    PERFORM board_card_create('main', 'Later', scheduled_for => '2999-01-01Z', deps => ARRAY[build]);
    PERFORM board_card_reorder(build, before => spec);
    PERFORM board_card_label(spec, '{Urgent}');
    PERFORM board_card_ext_set(spec, '{"price": 0.1, "none": null}');
    PERFORM board_card_relate(build, 'parent', spec);
    PERFORM board_card_relate(build, 'relates', spec);
    PERFORM board_card_place(spec, 'main');
    PERFORM board_card_comment(spec, '@ada look');
    PERFORM board_card_ask(build, 'Which zoom?', '{12,14}', block => false);
    PERFORM board_card_answer(build, '14');
    PERFORM board_card_report(spec, '[{"section": "about", "text": "Tiles"}]');
    PERFORM board_attachment_create(spec, 'tile.bin', convert_to(repeat('é', 600000), 'UTF8') || '\x00ff'::bytea);
    PERFORM board_feature_verify('atlas', 'tiles', true, 'Looked');
    PERFORM board_message_post('maps', 'Morning');
    PERFORM board_flows_load('maps', '[{"name": "strict", "moves": [{"from": "*", "to": ["done"]}]}]');
    PERFORM board_card_flow_set(build, 'strict');
    gone := (board_card_create('main', 'Gone')).id;
    PERFORM board_card_claim(card => gone), board_card_finish(gone, 'done', cost_usd => 2);
    PERFORM board_card_move(gone, 'archived');
    PERFORM board_card_purge(gone);

    PERFORM board_repo_set('atlas', checked => true, reviewer => 'owner');
    changed := (board_card_create('maps', 'Change', assignee => 'ada', repo => 'atlas')).id;
    PERFORM board_cap_set(20.5, agent => 'ada', time_zone => 'Europe/Berlin'), board_cap_set(100, 'month', board => 'maps');
    PERFORM board_schedule_create('0 7 1 1 *', '{"board": "maps", "title": "Again", "assignee": "ada", "priority": 2}');
    PERFORM board_schedule_update(s.id, paused => true) FROM schedules s;

    PERFORM set_config('org.agent', 'ada', true);
    SELECT run_id INTO run FROM board_card_claim(card => changed, repos => '{atlas}');
    PERFORM board_change_submit(changed, run, repeat('a', 40), repeat('b', 40), files => '[{"path": "a.go"}]', patch => '+a',
        checks => '[{"name": "test", "passed": true}]');
    PERFORM board_card_comment(changed, 'Here', file => 'a.go', line => 1);
    PERFORM set_config('org.agent', 'owner', true), board_card_move(changed, 'done'), set_config('org.agent', 'ada', true);
    PERFORM board_landing_report('atlas', l.fence::text, 'landed',
        jsonb_build_array(jsonb_build_object('card', changed, 'head', repeat('b', 40))), repeat('c', 40))
    FROM board_landing_claim('atlas') l;
    PERFORM set_config('org.agent', 'owner', true);
    PERFORM board_card_take_over((board_card_revert(changed)).id, 'laptop', '/checkout');
    PERFORM board_card_assign(
        board_issue_take('atlas', 'github.com I_1', 'board', now(), 'An issue', 'Its text', '[{"id": "IC_1"}]') ->> 'card_id', 'ada');
    PERFORM set_config('org.agent', 'ada', true);
    SELECT run_id INTO run FROM board_card_claim(card => spec);
    PERFORM board_run_log_append(run, 'Working', steps => '[{"number": 1, "kind": "said", "text": "Working"}]', model => 'sonnet');
    PERFORM board_card_finish(spec, 'done', 'Specified', cost_usd => 0.1234567890123);
    PERFORM board_card_claim(card => build);
END $$;
