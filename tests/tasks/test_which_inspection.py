from datetime import date

from support.product import by_path, column, crackflow, rows, shoot


def test_flights_within_five_days_are_one_inspection_named_for_its_first_local_day(tmp_path, out):
    times = ["2026-05-04T23:50:00", "2026-05-05T00:10:00", "2026-05-09T09:00:00", "2026-05-15T09:00:00"]
    for seed, time in enumerate(times):
        shoot(tmp_path / f"{seed}/{seed}.jpg", seed, time=time, **{"xmp:CreateDate": f"{time}-07:00"})
        crackflow("run", tmp_path / str(seed), "--out", out)
    found = [(row["inspection_id"], row["flights"], row["is_latest"]) for row in rows(out, "inspections")]
    assert found == [("2026-05-04", 3, False), ("2026-05-15", 1, True)]
    assert column(out, "inspections", "started_at")[0].isoformat() == "2026-05-05T06:50:00+00:00"


def test_last_months_pictures_on_the_card_are_another_inspection(tmp_path, out):
    shoot(tmp_path / "f/old.jpg", 0, time="2026-04-01T10:00:00")
    shoot(tmp_path / "f/old_T.jpg", 2, time="2026-04-01T10:00:00", ImageSource="InfraredCamera")
    shoot(tmp_path / "f/new.jpg", 1)
    crackflow("run", tmp_path / "f", "--out", out)
    assert by_path(out, "inspection_id") == {
        "old.jpg": "2026-04-01",
        "old_T.jpg": "2026-04-01",
        "new.jpg": "2026-05-04",
    }
    assert "more than 5 days apart" in crackflow("run", tmp_path / "f", "--out", out, "--inspection", "x").stdout
    assert column(out, "inspections", "inspection_id") == ["x"]


def test_the_latest_is_told_by_time_and_not_by_id_or_arrival(tmp_path, out):
    for seed, (name, year) in enumerate([("a", 2026), ("z", 2025)]):
        shoot(tmp_path / name / "a.jpg", seed, time=f"{year}-05-04T10:00:00")
        crackflow("run", tmp_path / name, "--out", out, "--inspection", name)
    crackflow("run", tmp_path / "z", "--out", out)
    assert {row["inspection_id"]: row["is_latest"] for row in rows(out, "inspections")} == {"a": True, "z": False}


def test_pictures_without_a_time_take_the_day_of_the_run_and_say_so(tmp_path, out):
    shoot(tmp_path / "f/a.jpg", 0, time=None)
    first_day = date.today()
    assert "No capture time" in crackflow("run", tmp_path / "f", "--out", out).stdout
    assert first_day <= date.fromisoformat(*column(out, "inspections", "inspection_id")) <= date.today()


def test_an_inspection_whose_pictures_all_failed_is_not_the_latest(tmp_path, out):
    crackflow("run", shoot(tmp_path / "old/a.jpg", 0, time="2025-05-04T10:00:00").parent, "--out", out)
    file = shoot(tmp_path / "new/a.jpg", 1)
    file.write_bytes(file.read_bytes()[:-1500] + file.read_bytes()[-500:])
    crackflow("run", file.parent, "--out", out, status=3)
    assert column(out, "inspections", "is_latest") == [True, False]
    crackflow("run", shoot(file, 1).parent, "--out", out)
    assert column(out, "frames", "status") == ["ok", "ok"]
