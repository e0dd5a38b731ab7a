# The cards that `board demo` creates. demo.go then plays some of them forward.
name: demo
project: demo-shop
nodes:
  cart-spec:
    title: Specify how cart totals are rounded
    feature: cart
    kind: spec
    to: demo-planner
    priority: 2
    body: |
      Three customers were charged a cent more than the cart showed. Decide where rounding happens.

      - Prices are stored in minor units
      - VAT differs by line
  cart-build:
    title: Round the cart total once, after VAT
    feature: cart
    kind: build
    type: coding
    repo: shop/web
    to: demo-builder
    priority: 2
    after: cart-spec
    body: Follow the specification, in `src/pay/cart.go`.
    contract:
      objective: The cart, the invoice and the charge always show the same total.
      returns: [A pull request, Tests for the three reported orders]
      scope: [src/pay]
      budget: {tokens: 400000, minutes: 60}
  cart-review:
    title: Review the rounding change
    feature: cart
    kind: review
    needs: review
    to: demo-reviewer
    after: cart-build
  cart-verify:
    title: Check totals on staging with mixed VAT rates
    feature: cart
    kind: verify
    to: demo-reviewer
    after: [cart-build, cart-review]

  refunds-spec:
    title: Specify partial refunds
    feature: refunds
    kind: spec
    to: demo-planner
    body: Support refunds whole orders by hand today. They want to refund single lines.
  refunds-api:
    title: Add POST /orders/{id}/refunds
    feature: refunds
    kind: build
    type: coding
    repo: shop/web
    to: demo-builder
    priority: 1
    after: refunds-spec
    contract:
      objective: A line can be refunded once, in full or in part.
      budget: {tokens: 600000}
      verification: Refund one line of a test order twice; the second attempt is refused.
  refunds-review:
    title: Review the refunds endpoint
    feature: refunds
    kind: review
    needs: review
    to: demo-reviewer
    priority: 1
    after: refunds-api
  refunds-page:
    title: Add a refund button to the order page
    feature: refunds
    kind: build
    type: coding
    repo: shop/web
    to: demo-builder
    after: refunds-spec
  refunds-mail:
    title: Write the refund confirmation email
    feature: refunds
    kind: doc
    type: writing
    to: demo-writer
    after: refunds-spec
  refunds-verify:
    title: Refund a real test order from end to end
    feature: refunds
    kind: verify
    to: demo-reviewer
    after: [refunds-api, refunds-page, refunds-mail]
  refunds-help:
    title: Explain refunds in the help centre
    feature: refunds
    kind: doc
    type: writing
    to: demo-writer
    priority: 4
    after: refunds-verify

  search-survey:
    title: Find out which searches return nothing
    feature: search
    type: research
    to: demo-planner
    body: Group last month's empty searches by cause, such as typos, synonyms and products that we lack.
  search-typos:
    title: Tolerate one typo in product search
    feature: search
    kind: build
    type: coding
    repo: shop/web
    to: demo-builder
    priority: 4
    after: search-survey

  flaky-test:
    title: Stop the checkout test from timing out in CI
    kind: improve
    type: coding
    repo: shop/web
    to: demo-builder
    priority: 2
  weekly-report:
    title: Write the weekly progress report
    kind: status
    to: demo-writer
    at: friday 4pm
  drop-table:
    title: Drop the old carts_v1 table
    type: ops
    to: demo-builder
    status: blocked
    body: Nothing has read it for 90 days. Held for a person, since it cannot be undone.
  gift-cards:
    title: Customers are asking for gift cards
    status: triage
    priority: 5
