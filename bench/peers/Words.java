import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;

/** The default analysis with --skip-unreadable, so that the Java jobs build the same index. */
final class Words {
  private static final Pattern ESCAPE =
      Pattern.compile("\\x1b(?:\\[[0-?]*[ -/]*(?:[mK]|([@-~]))|[()].|[78=>])");
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cf}\\ufe00-\\ufe0f&&[^\\u200b]]");
  private static final Pattern SIGN = Pattern.compile("[\\p{No}\\p{So}\\p{Sc}&&[^\\u2080-\\u2089]]");
  private final Set<String> stopwords;
  private final CharsetDecoder decoder =
      StandardCharsets.UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE).replaceWith("\0");
  private final List<String> terms = new ArrayList<>();

  Words(Configuration conf) {
    stopwords = new HashSet<>(conf.getStringCollection("stopwords"));
  }

  List<String> of(Text line) throws IOException {
    terms.clear();
    return of(line.getBytes(), line.getLength(), true);
  }

  private List<String> of(byte[] bytes, int length, boolean mayHaveEscapes) throws IOException {
    for (int start = 0, end; start < length; start = end + 1) {
      boolean ascii = true;
      for (end = start; end < length; end++) {
        byte b = bytes[end];
        if (b <= 0) {
          ascii = false;
        } else if (b >= 'A' && b <= 'Z') {
          bytes[end] += 'a' - 'A';
        } else if (!(b >= 'a' && b <= 'z' || b >= '0' && b <= '9')) {
          break;
        }
      }
      if (mayHaveEscapes && end < length && bytes[end] == 0x1b) {
        String rest = new String(bytes, start, length - start, StandardCharsets.ISO_8859_1);
        rest = ESCAPE.matcher(rest).replaceAll(match -> match.group(1) == null ? "" : " ");
        return of(rest.getBytes(StandardCharsets.ISO_8859_1), rest.length(), false);
      }
      if (ascii) {
        add(new String(bytes, start, end - start, StandardCharsets.ISO_8859_1));
      } else {
        addUnicode(fold(decoder.decode(ByteBuffer.wrap(bytes, start, end - start)).toString()));
      }
    }
    return terms;
  }

  private void add(String word) {
    if (!word.isEmpty() && word.indexOf(0) < 0 && !stopwords.contains(word)) {
      terms.add(word);
    }
  }

  private void addUnicode(String text) {
    StringBuilder word = new StringBuilder();
    String previousCjk = null;
    for (int i = 0, c; i < text.length(); i += Character.charCount(c)) {
      c = text.codePointAt(i);
      int type = Character.getType(c);
      boolean mark = type >= Character.NON_SPACING_MARK && type <= Character.COMBINING_SPACING_MARK;
      boolean belongs = c == 0 || type >= Character.UPPERCASE_LETTER && type <= Character.OTHER_NUMBER;
      boolean cjk = belongs && !mark && (c >= 0x3005 && c <= 0xd7ff || c >= 0x20000 && c <= 0x3ffff);
      if (!belongs || cjk) {
        add(word.toString());
        word.setLength(0);
      } else if (!mark || word.length() > 0) {
        word.appendCodePoint(c);
      }
      String current = cjk ? Character.toString(c) : null;
      if (cjk) {
        add(current);
        add(previousCjk == null ? "" : previousCjk + current);
      }
      previousCjk = current;
    }
    add(word.toString());
  }

  /** Java has no case folding. Upper, then lower, differs from it only in sigma and dotless i. */
  private static String fold(String text) {
    text = SIGN.matcher(INVISIBLE.matcher(text).replaceAll("")).replaceAll(" $0 ").replace('\u0130', 'i');
    String[] pieces = Normalizer.normalize(text, Normalizer.Form.NFKC).split("\u0131", -1);
    for (int i = 0; i < pieces.length; i++) {
      pieces[i] = pieces[i].toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT).replace('\u03c2', '\u03c3');
    }
    return Normalizer.normalize(String.join("\u0131", pieces), Normalizer.Form.NFKC);
  }
}
