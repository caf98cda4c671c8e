"""Label quality on the public tasks, with default settings."""

from harness import arguments, print_table
from tasks import Tasks

TASKS = [
    "hoffmann",
    "hoffmann-no-verdicts",
    "nyt10m",
    "nyt10m-no-verdicts",
    "arnor",
    "semeval",
    "nero",
    "wiki80",
]
SETTINGS = {"default": {}, "fast": {"fast": True}, "no-neural": {"neural": False}}
SETTINGS["ties"] = {"rules": ["default", "ties"]}


def run(tasks, name, splits, draws):
    data = tasks.data
    match name:
        case "hoffmann":
            return {"folds": tasks.folds("hoffmann")}
        case "hoffmann-no-verdicts":
            return {"all": tasks.denoise("hoffmann", "corpus")}
        case "nyt10m":
            return {"dev": tasks.denoise("nyt10m", "dev", data / "nyt10m/labels.jsonl")}
        case "nyt10m-no-verdicts" | "arnor":
            return {"dev": tasks.denoise(name.partition("-")[0], "dev")}
        case "nero":
            return tasks.classify("semeval", splits, (), rules=data / "semeval/nero-rules.json")
    return tasks.classify(name, splits if name == "semeval" else ["dev"], draws)


def main():
    args = arguments(__doc__, tasks=TASKS, settings=["default"], splits=["dev"], draws=[1, 2, 3])
    for setting in args.settings:
        tasks = Tasks(args.data, **SETTINGS[setting])
        for name in args.tasks:
            results = run(tasks, name, args.splits, args.draws)
            about = {"task": name, "setting": setting}
            cost = {"training CPU s": round(tasks.training_seconds)}
            print_table(
                [about | {"split": split} | result.figures() | cost for split, result in results.items()]
            )


if __name__ == "__main__":
    main()
