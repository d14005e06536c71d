import { countTokens } from 'gpt-tokenizer';

console.log(countTokens(process.argv[2]));
