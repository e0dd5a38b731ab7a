package rulestest

import "testing"

func TestSearch(t *testing.T) {
	w := newWorld(t)
	ids := map[string]string{}
	for title, body := range map[string]string{
		"path": "Fix src/pay/cart.go and user_id", "accents": "Crème BRÛLÉE in der Straße", "japanese": "東京都の天気をダウンロード",
		"korean": "한국어 검색", "russian": "Привет, мир", "quotes": `it's a \ "b" & !c`,
	} {
		ids[title] = w.ann.do("board_card_create('main', $1, $2)", title, body)["id"]
	}
	const found = "c.title FROM board_search($1) s JOIN cards c ON c.id = s"
	for q, title := range map[string]string{
		"cart": "path", "CAR": "path", "pay/cart.go": "path", "fix path": "path", "user_id": "path", "art": "", "cart creme": "",
		"creme brulee": "accents", "Brûl": "accents", "strasse": "accents",
		"天気": "japanese", "京都": "japanese", "都": "japanese", "ﾀﾞｳﾝ": "japanese", "天国": "",
		"국어": "korean", "ПРИВ": "russian", `it's \`: "quotes", "& | ! :* (": "", "": "",
		ids["path"]: "path", ids["path"][:8]: "path", ids["path"][2:]: "path",
	} {
		w.ada.sees(title, found, q)
	}

	w.ann.do("board_card_update($1, body => 'Fix the basket')", ids["path"])
	w.ada.sees("", found, "cart")
	w.ada.sees("path", found, "basket")
	w.ada.refused(invalid, "board_search(repeat('x', 501))")

	w.ada.sees("f", "board_search_is_common('basket')")
	w.ann.all("generate_series(1, 5) n, board_card_create('main', 'Basket ' || n)")
	w.ada.sees("t", "board_search_is_common('basket')")
}
