"""Reading and writing game files."""

import random

import pytest
from helpers import START, read_cases, shared_file

import xq_jax as xq
from xq_jax.records import Record, RecordError, read_games, write_games

OPENING = ["h2e2", "h9g7", "h0g2", "i9h9"]
OTHER = ["c3c4", "g6g5"]
ENDGAME = "3k5/9/9/9/9/9/9/9/R8/4K4 b - - 0 1"
BINIT = "0919293949596979891777062646668600102030405060708012720323436383"


def summary(records):
    return [(record.fen.split()[:2], record.moves, record.result) for record in records]


ONE_GAME = {
    "ICCS": '[Result "1-0"]\n\n1. H2-E2 H9-G7 2.H0-G2 2... I9-H9 1-0',
    "ranks 1-10": "1. h3e3 h10g8 2. h1g3 i10h10 1-0",
    "asides": "{a (\n[b]} 1. h2e2 $1 (1. c3c4 {)} (1. g3g4)\ng6g5) h9g7!? ; i9i8 {\n"
    "% x\n2. h0g2 i9h9 1-0",
    "Chinese": "红方：甲(1)\r\n结果：红胜\r\n\r\n 1. 炮二平五　马８进７\r\n"
    " 2. 马二进三 车9平8\r\n=====\r\n欢迎",
    "glued": "1.炮二平五馬８進７2.馬二進三車９平８ 紅勝 歡迎 再來",
    "a ply a line": f"{START}\n炮二平五\n马８进７\n马二进三\n车９平８\n红胜",
    "WXF": "FORMAT  WXF\nRESULT  1-0\n/*note*/\nSTART{\n 1. C2.5 h8+7 !!2. H2+3! r9=8 }END",
    "WinBoard": "1. Che2 {+0.1/9} Hg7 2. Hg2 Rh9 1-0",
    "pychess": "1. Che3 Hg8 2. Hg3 Rh10 1-0",
    "semicolons": "h2e2; h9g7; h0g2; i9h9; 1-0",
    "a spaced id": " 12 A ; h2e2, h9g7, h0g2, i9h9 ; 1-0",
    "result first": "1-0 h2e2 h9g7 h0g2 i9h9",
    "columns": "12,1-0,2020-01-01,C66,Hu,h2e2 h9g7 h0g2 i9h9,B01",
    "a glyph first": "1. h2e2 h9g7 2. h0g2\n$1 {x} (2. c3c4) 2... i9h9 ; or b9c7\n1-0",
    "prose between": "1. 炮二平五* 马８进７\n注：正着\n如改走 兵七进一，卒７进１\n"
    "2. 马二进三 车９平８！好棋 黑方认输\n（红胜）\n****",
    "a result last": "1997 年全国赛\n2001.10.5 北京\n"
    "1. 炮二平五 马８进７ 2. 马二进三 车９平８\n结果：红胜",
    "one header line": "红方：甲 黑方：乙 结果：红胜(超时)\n用时：1\n用时：2\n****\n"
    "开局：炮二平五 马８进７\n棋谱：1. 炮二平五 马8进7\n2: 马二进三 车9平8\n共2回合",
    "moves in the FEN": f'[FEN "{START} moves h2e2 h9g7"]\n红先胜\n2. h0g2 i9h9',
    "an id": "x7Kq;h2e2,h9g7,h0g2,i9h9;1-0",
    "CSV": f'name,fen,moves,result\n"A, B",{START},"h2e2 h9g7 h0g2 i9h9",1-0',
    "wrapped": "h2e2 h9g7\nh0g2 i9h9 1-0",
    "UCCI": "ucci\nposition startpos moves h2e2 h9g7 h0g2 i9h9 1-0\ngo depth 3",
    "DhtmlXQ": "<p>[DhtmlXQ][DhtmlXQ_result]红胜[/DhtmlXQ_result][DhtmlXQ_movelist]7747706279678070"
    "[/DhtmlXQ_movelist][DhtmlXQ_move_0_1_1]2625[/DhtmlXQ_move_0_1_1][/DhtmlXQ]</p>",
}


@pytest.mark.parametrize("text", ONE_GAME.values(), ids=ONE_GAME)
def test_one_game_in_each_dialect(read, text):
    assert summary(read(text)) == summary([Record(START, OPENING, "1-0")])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "big5"])
def test_encodings(read, encoding):
    (record,) = read(
        '[Red "胡榮華"]\n[Event "全國象棋個人賽"]\n1. 炮二平五 馬８進７ 2. 馬二進三 車９平８',
        encoding,
    )
    assert (record.moves, record.tags["Red"]) == (OPENING, "胡榮華")


@pytest.mark.parametrize(
    "text",
    [
        '[Red "a"]\n1. h2e2 h9g7 2. h0g2 i9h9\n[Red "b"]\n1. c3c4 g6g5',
        "1. h2e2 h9g7 2. h0g2 i9h9 * 1. c3c4 g6g5 *",
        "第1局\n1. h2e2 h9g7 2. h0g2 i9h9\n第2局\n1. c3c4 g6g5",
        "1,h2e2 h9g7 h0g2 i9h9\n2,c3c4 g6g5",
        "g1;h2e2,h9g7,h0g2,i9h9\nxyz;c3c4,g6g5",
        "#1;h2e2,h9g7,h0g2,i9h9\n2;c3c4,g6g5",
        "1,h2e2,h9g7\n2,h0g2,i9h9\n1,c3c4,g6g5",
    ],
)
def test_where_games_end(read, text):
    assert [record.moves for record in read(text)] == [OPENING, OTHER]


@pytest.mark.parametrize(
    "game",
    [
        "{result} h2e2 h9g7 h0g2",
        "7,{result},h2e2 h9g7 h0g2",
        "1. 炮二平五 马８进７\n结果：{result}",
        '[Event "x"]\n[Result "{result}"]',
        '[Event "x"]\n{result}',
        "[DhtmlXQHTML][DhtmlXQ_result]{result}[/DhtmlXQ_result][DhtmlXQ_movelist]7747[/DhtmlXQHTML]",
    ],
)
def test_each_result_stays_with_its_game(read, game):
    results = ["1-0", "0-1", "1/2-1/2"]
    games = read("\n".join(game.format(result=result) for result in results))
    assert [game.result for game in games] == results


def test_positions(read):
    for text in f'{ENDGAME} bm d9d8; id "x";\n{START}', f'[FEN "{ENDGAME}"]\n[FEN "{START}"]':
        assert [(record.fen, record.moves) for record in read(text)] == [(ENDGAME, []), (START, [])]


def test_black_may_move_first(read):
    binit = "08" + "99" * 3 + "49" + "99" * 15 + "30" + "99" * 11
    for text in (
        f'[FEN "{ENDGAME}"]\n1. 将４进１\n2. 车九平八',
        f'[FEN "{ENDGAME}"]\n1... d9d8 2. a1b1',
        f"[DhtmlXQ_binit]{binit}[/DhtmlXQ_binit][DhtmlXQ_movelist]30310818[/DhtmlXQ_movelist]",
    ):
        assert summary(read(text)) == summary([Record(ENDGAME, ["d9d8", "a1b1"])])


def test_a_file_that_reads_two_ways_says_so_until_told(read):
    with pytest.raises(RecordError, match=r"ranks 0-9 and with ranks 1-10: name the notation"):
        read("1. Ra2 Ra8")
    assert read("1. Ra2 Ra8", notation="winboard")[0].moves == ["a0a2", "a9a8"]
    assert read("1. Ra2 Ra8", notation="pychess")[0].moves == ["a0a1", "a9a7"]
    assert read("1. Ra2 Ra8 *\n1. Hg3 Hg8 *")[0].moves == ["a0a1", "a9a7"]

    with pytest.raises(RecordError, match="name the layout"):
        read("h2e2 h9g7\nc3c4 g6g5")
    assert [len(read("h2e2 h9g7\nc3c4 g6g5", layout=way)) for way in ("line", "file")] == [2, 1]


@pytest.mark.parametrize(
    ("text", "ply", "move", "cause"),
    [
        ("1. h2e2 h9g7 2. h0h2 i9h9", 3, "h0h2", xq.IllegalMoveError),
        ("1. h2e2 h9g7 2. h0g i9h9", 3, "h0g", xq.MalformedMoveError),
        ("1. 炮二平五\n马８进７\n2. 马二进三\n车９平", 4, "车9平", xq.MalformedMoveError),
        ("1.炮二平五 马８进７\n2.马二迸三 车９平８ 1-0", 3, "马二迸三", xq.MalformedMoveError),
        ("1.炮二平五 马８进７\n2.马二进 车９平\n3.兵七进一", 3, "马二进", xq.MalformedMoveError),
        ("1. h2e2 h9g7 2. h0g2\ni9h 3. i0h0 1-0", 4, "i9h", xq.MalformedMoveError),
        ("1. Che2 Hg7 2. Hg2\nRh 1-0", 4, "Rh", xq.MalformedMoveError),
        ("id;h2e,b2e2,h9g7", 1, "h2e", xq.MalformedMoveError),
        ("id;h2e2,h9g", 2, "h9g", xq.MalformedMoveError),
        (f"x,{START},h2e2 h9g e6c", 2, "h9g", xq.MalformedMoveError),
        ("1. Ce2 Hg7", 1, "Ce2", xq.AmbiguousMoveError),
        ("id;h2e2,h9g7,h0g", 3, "h0g", xq.MalformedMoveError),
    ],
)
def test_a_bad_move_is_located(read, text, ply, move, cause):
    good_game = {"i": "id;h0g2,h9g7", "x": f"x,{START},h0g2"}.get(text[0], "1. h0g2 h9g7 *")
    with pytest.raises(RecordError, match=rf"games\.pgn, game 2, ply {ply}: '{move}'") as caught:
        read(f"{good_game}\n{text}")
    assert (caught.value.game, caught.value.ply, caught.value.move) == (2, ply, move)
    assert isinstance(caught.value.__cause__, cause)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no game"),
        ("Dear reader,\nthere is nothing here: really (1 of 2).\n", "holds no game"),
        ('[Event "only a header"]', "holds no game"),
        ('[FEN "R2k5/9/9/9/9/9/9/9/9/4K4 w"]', "game 1: Black is in check"),
        ("3k5/9/9/9/9/9/9/9/4K4 w", "needs 10 ranks"),
        ('[Result "1-0"]\n1. h2e2 0-1', "results 0-1 and 1-0"),
        ('1. h2e2 {open\n[Event "next"]\n1. c3c4 {shut} *', "game 1: a comment is never closed"),
        ("3k5/9/9/9/9/4K4 w", "needs 10 ranks, not 6"),
        ("7. h2e2 h9g7", "starts at move 7, but gives no position"),
        ("1. h2e2 (1. c3c4 h9g7", "a variation is never closed"),
        ("1. h2e2 " + "(" * 10**5 + ")" * 10**5, "nested at most 200 deep"),
        ("h0g2 h9g7 g2h0 g7h9 " * 10**4, "at most 10,000 plies"),
        (f"[DhtmlXQ_binit]{BINIT[2:]}[/DhtmlXQ_binit]", "binit is 32"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals(read, text, message):
    with pytest.raises(RecordError, match=message):
        read(text)


def test_skipping_counts_bad_games_and_files_in_a_folder(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.pgn").write_text("1. h0g2 * 1. h0h9 * 1. b0c2 *")
    (tmp_path / "sub" / "b.txt").write_text("C2=5")
    (tmp_path / "c.xqf").write_bytes(bytes(range(256)))
    (tmp_path / ".hidden").write_text("not read")
    strict = read_games(tmp_path)
    assert next(strict).moves == ["h0g2"]
    with pytest.raises(RecordError, match=r"a\.pgn, game 2, ply 1.*\n.*skip_bad=True"):
        next(strict)
    games = read_games(tmp_path, skip_bad=True)
    with pytest.warns(UserWarning, match="skipped 2"):
        assert [record.moves for record in games] == [["h0g2"], ["b0c2"], ["h2e2"]]
    assert [error.game for error in games.skipped] == [2, None]
    with pytest.raises(RecordError, match="no game could be read"):
        list(read_games(tmp_path / "c.xqf", skip_bad=True))
    with pytest.raises(FileNotFoundError):
        read_games(tmp_path / "missing.pgn")


def test_damaged_text_raises_only_our_errors(read):
    rng, outcomes = random.Random(0), set()
    for _ in range(1500):
        text = list("\n".join(rng.sample(list(ONE_GAME.values()), rng.randint(1, 2))))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randrange(4)] = rng.choice(["", *'{}()[]";:,./\\*-+=019hC前兵²\n\0'])
        try:
            outcomes.add(type(read("".join(text))[0]))
        except RecordError as error:
            outcomes.add(type(error))
    assert outcomes == {Record, RecordError}


@pytest.mark.parametrize("notation", ["iccs", "wxf", "chinese", "traditional"])
def test_tags_and_starts_survive_writing(tmp_path, notation):
    tags = {"Red": 'a "b" \\ {c} (d); "]', "Event": "x\n1. h2e2", "my tag]": "象棋"}
    records = [Record(ENDGAME, ["d9d8", "a1b1"], "0-1", tags), Record(), Record(moves=["c3c4"])]
    assert write_games(tmp_path / "out.pgn", records, notation=notation) == 3
    again = list(read_games(tmp_path / "out.pgn"))
    assert summary(again) == summary(records)
    assert (
        again[0].tags.items()
        >= {"Red": tags["Red"], "Event": "x 1. h2e2", "my_tag_": "象棋"}.items()
    )


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out.pgn").write_text("old")
    with pytest.raises(RecordError, match="game 301, ply 2: 'h2e2' is illegal"):
        write_games(tmp_path / "out.pgn", [Record()] * 300 + [Record(moves=["h2e2", "h2e2"])])
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_file_of_master_games(master_games):
    assert summary(read_games(shared_file("records/master_games.txt"))) == summary(master_games)


def test_real_files():
    for expected in read_cases(shared_file("records/expected.jsonl")):
        games = read_games(shared_file("records/files") / expected["file"])
        for game in expected["games"]:
            if "error_at_ply" in game:
                with pytest.raises(RecordError, match=f"ply {game['error_at_ply']}:"):
                    next(games)
            else:
                assert summary([next(games)]) == summary(
                    [Record(game["fen"], game["moves"], game["result"])]
                )
        assert next(games, None) is None


@pytest.mark.parametrize("notation", ["iccs", "wxf", "chinese", "traditional"])
def test_master_games_survive_writing(tmp_path, master_games, notation):
    write_games(tmp_path / "out.pgn", master_games, notation=notation)
    assert summary(read_games(tmp_path / "out.pgn")) == summary(master_games)


@pytest.mark.parametrize("notation", ["NOTATION_XIANGQI_WXF", "NOTATION_SAN"])
def test_master_games_read_equally_from_pyffish(read, master_games, notation):
    pyffish, lines = pytest.importorskip("pyffish"), []
    for game in master_games:
        uci = [f"{m[0]}{int(m[1]) + 1}{m[2]}{int(m[3]) + 1}" for m in game.moves]
        moves = pyffish.get_san_moves("xiangqi", START, uci, False, getattr(pyffish, notation))
        lines.append(
            " ".join(f"{i // 2 + 1}. " * (i % 2 == 0) + m for i, m in enumerate(moves))
            + f" {game.result}"
        )
    assert summary(read("\n".join(lines))) == summary(master_games)
