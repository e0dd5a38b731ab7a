# The plan that script.sh proposes. It knows each card by its title.
name: demo
nodes:
  tax:
    title: Add tax to the total
    to: script-one
    body: The script gets the rate wrong at first, and fails a check.
  tea:
    title: Sell tea
    to: script-one
    body: This card and the next add a line in the same place, so whichever lands second has a conflict.
  cake:
    title: Sell cake
    to: script-two
  docs:
    title: Explain the total
    to: script-two
    after: [tax, tea, cake]
    body: It starts from a base that holds the other three. The reviewer sends it back once, with a comment on a line.
