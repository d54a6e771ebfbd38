import pytest

from lodemap.domain.overview_questions import asks_for_overview

WHOLE = """
    Where do I start in this project?
    where should I begin?
    I’m new to this codebase. What should I read first?
    Give me an overview of the repo
    How do I build, test and run this?
    how to run the tests
    What does this project do?
    Explain the architecture of Shop
    What are the entry points?
    How is the repository organized?
    这个项目从哪里开始看？
    我是新人，应该从哪入手
    介绍一下这个项目
    这个项目怎么运行？
    如何构建和测试
    shop 的整体架构是什么
    這個專案怎麼啟動
"""
PARTS = """
    Where do I start with refunds?
    How do I run a migration?
    Where does the app start the scheduler?
    What does this code do?
    explain this
    build
    run the tests
    fix the project overview page
    where is start defined
    退款功能从哪里开始看
    运行测试
    项目启动报错
    怎么测试 refund
"""


@pytest.mark.parametrize("question", WHOLE.strip().split("\n    "))
def test_a_question_about_the_whole_project_asks_for_the_overview(question):
    assert asks_for_overview(question, "shop")


@pytest.mark.parametrize("question", PARTS.strip().split("\n    "))
def test_any_other_is_a_task(question):
    assert not asks_for_overview(question, "shop")
