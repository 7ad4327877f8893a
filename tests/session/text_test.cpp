#include "session/error_text.h"
#include "support/utf8.h"

#include <QTest>

using namespace tfscope;

class TextTest : public QObject {
    Q_OBJECT

private slots:
    void charactersAreWholeOrReplaced() {
        std::string_view text = "a€😀\xe2\x82z\x80\xed\xa0\x80";
        QCOMPARE(support::characterCount(text), 9);
        QCOMPARE(support::leadingCharacters(text, 2), "a€");
        std::u32string codes;
        while (!text.empty())
            codes += support::takeCharacter(text).code;
        QVERIFY(codes == U"a€😀\uFFFDz\uFFFD\uFFFD\uFFFD\uFFFD");
    }

    void onlyCharactersAreEncoded() {
        QCOMPARE(support::utf8Of(U'é') + support::utf8Of(U'😀'), "é😀");
        QCOMPARE(support::utf8Of(0xdc80) + support::utf8Of(0x110000), "��");
    }

    void autoGraphsFramesAreNoPartOfAMessage() {
        QCOMPARE(session::ownWordsOf("in user code:\n\n    File \"a.py\", line 2, in f  *\n        x: int = g()\n\n"
                                     "    ValueError: bad: ValueError: worse\n"),
                 "bad: ValueError: worse");
        QCOMPARE(session::ownWordsOf("in user code: no frames"), "in user code: no frames");
        QCOMPARE(session::ownWordsOf("in user code:\n\n"), "in user code:");
    }
};

QTEST_GUILESS_MAIN(TextTest)
#include "text_test.moc"
